"""The vendors' twins, by host."""

from gate.worlds.twins.base import Twin
from gate.worlds.twins.github import GitHub
from gate.worlds.twins.resend import Resend
from gate.worlds.twins.sendgrid import SendGrid
from gate.worlds.twins.slack import Slack
from gate.worlds.twins.stripe import Stripe

TWINS: dict[str, type[Twin]] = {
    host: twin for twin in (Stripe, Slack, GitHub, SendGrid, Resend) for host in twin.hosts
}
