"""The run's certificate authority. Its key lives in this process and nowhere else."""

import ssl


class Authority:
    def __init__(self) -> None:
        import trustme

        self._ca = trustme.CA(organization_name="Chaosline", path_length=0)
        self._contexts: dict[str, ssl.SSLContext] = {}
        self.certificate = self._ca.cert_pem.bytes()

    def context(self, host: str) -> ssl.SSLContext:
        """What a server needs to pass for `host`."""
        if host not in self._contexts:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.set_alpn_protocols(["http/1.1"])
            try:
                certificate = self._ca.issue_cert(host)
            except UnicodeError:  # A Compose name such as `mail_server` is no valid DNS name.
                certificate = self._ca.issue_cert("127.0.0.1", common_name=host)
            certificate.configure_cert(context)
            self._contexts[host] = context
        return self._contexts[host]
