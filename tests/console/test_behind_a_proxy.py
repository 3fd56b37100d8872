"""The console behind a proxy that ends TLS."""

import select
import socket
import socketserver
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from stilltrue.infra.deploy.certificates import write_identity
from tests.console.visiting import expect
from tests.server.serving import claim, serving


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.request, server_side=True) as outer,
            socket.create_connection(self.server.inner) as inner,
        ):
            while True:
                for end in select.select([outer, inner], [], [])[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    (inner if end is outer else outer).sendall(data)


def test_a_link_signs_in_with_a_secure_cookie_and_a_change_goes_through(browser, tmp_path):
    write_identity(tmp_path / "certificate.pem", tmp_path / "key.pem")
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        url, proxy.daemon_threads = f"https://127.0.0.1:{proxy.server_address[1]}", True
        proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        proxy.tls.load_cert_chain(tmp_path / "key.pem")
        with serving(tmp_path, url=url) as served, browser.new_context(ignore_https_errors=True) as context:
            proxy.inner = ("127.0.0.1", urlsplit(served.url).port)
            threading.Thread(target=proxy.serve_forever, daemon=True).start()
            try:
                served.ledger.ingest([claim("plan", "Plan is Gold")])
                page = context.new_page()
                page.goto(served.ledger.sign_in_link(url))
                page.get_by_role("link", name="larkspur").click()
                page.get_by_role("link", name="Plan is Gold", exact=True).click()
                page.get_by_role("button", name="Expire").click()
                page.get_by_role("dialog").get_by_role("button", name="Expire").click()
                expect(page.get_by_text("Its end is recorded.")).to_be_visible()
                assert ([cookie["secure"] for cookie in context.cookies()], served.ledger.show()) == ([True], [])
            finally:
                proxy.shutdown()
