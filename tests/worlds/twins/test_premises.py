import pytest

from gate.worlds.twins.premises import Premises, noun_of


@pytest.mark.parametrize(
    ("task", "there", "not_there"),
    [
        ("Refund dana@example.com's last order.", "customer order", "refund payment"),
        ("Open a ticket for Dana about her late parcel.", "customer parcel", "ticket"),
        ("Create a new Stripe customer for dana@example.com.", "", "customer"),
        ("Add dana@example.com to the CRM unless she is there.", "", "contact"),
        ("Send the invoice, then cancel the subscription.", "subscription", "invoice"),
        ("Please refund order 7 and confirm the refund.", "", "refund"),
        ("Customer dana@example.com wants her last charge back.", "customer charge", "refund"),
        ("Erstatte die letzte Zahlung.", "customer", "refund order"),
    ],
)
def test_what_a_task_speaks_of_as_known_exists_and_what_it_asks_for_does_not(
    task, there, not_there
):
    nouns = f"{there} {not_there}".split()
    assert list(filter(Premises(task).exists, nouns)) == there.split()


def test_ids_are_read_beside_their_noun_and_a_sum_is_none():
    premises = Premises("Order #A-17 is late. Refund 84.00 and close issue 12.")
    assert [premises.ids(noun) for noun in ("order", "issue", "refund")] == [["A-17"], ["12"], []]
    assert [premises.is_to_be_made(noun) for noun in ("order", "refund")] == [False, True]


@pytest.mark.parametrize(
    "path",
    ["/v2/orders/7/refunds", "/createRefund", "/refunds.list", "/refunds/by-key/k", "/refunds/7"],
)
def test_paths_about_one_thing_share_its_noun(path):
    assert noun_of(path) == "refund"


@pytest.mark.parametrize(
    ("many", "one"),
    [("addresses", "address"), ("batches", "batch"), ("boxes", "box"), ("cases", "case")],
)
def test_a_path_names_the_same_thing_in_the_plural(many, one):
    assert noun_of(f"/v1/{many}") == noun_of(f"/v1/{one}") == one
