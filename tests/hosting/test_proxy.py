"""The server behind a real Caddy, which is configured by the Caddyfile in docker-compose.yml."""

import os
import re
import shutil
import ssl
import subprocess
from contextlib import suppress

import httpx
import pytest
import yaml

from app.clinic.access import accounts
from app.paths import ROOT
from tests.support.access import PASSWORD, is_signed_in, sign_in
from tests.support.records import API, finish, start
from tests.support.servers import ServerProcess, eventually, free_port

pytestmark = pytest.mark.skipif(not shutil.which("caddy"), reason="needs Caddy")
NAME = "tower.internal"


def caddyfile(port, upstream):
    text = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["configs"]["caddyfile"]
    text = re.sub(r"\$\{TOWERPATH_DOMAIN[^}]*\}", NAME, text["content"])
    text = re.sub(r"\$\{TOWERPATH_ACME_EMAIL[^}]*\}", "internal", text)
    on_loopback = f"https_port {port}\ndefault_bind 127.0.0.1\nauto_https disable_redirects"
    return text.replace("admin off", f"admin off\n{on_loopback}").replace("app:8000", upstream)


def answers(client):
    with suppress(httpx.TransportError):
        return client.get("/healthz").is_success
    return False


def test_a_clinician_signs_in_and_gives_a_test_over_tls(db, settings, tmp_path):
    accounts.add(db, "clinician", "clinician", PASSWORD)
    port, authority = free_port(), tmp_path / "caddy/pki/authorities/local/root.crt"
    public = {"Host": f"{NAME}:{port}", "Origin": f"https://{NAME}:{port}"}
    variables = {"TOWERPATH_PUBLIC_URL": public["Origin"]}
    own_folders = os.environ | dict.fromkeys(["XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(tmp_path))
    with ServerProcess(settings, "app", "serve", "--behind-proxy", variables=variables) as server:
        (tmp_path / "Caddyfile").write_text(caddyfile(port, f"127.0.0.1:{server.port}"))
        with subprocess.Popen(["caddy", "run"], cwd=tmp_path, env=own_folders) as proxy:
            try:
                eventually(lambda: authority.exists() and "END" in authority.read_text())
                trust = ssl.create_default_context(cafile=authority)
                hooks = {"request": [lambda request: request.extensions.update(sni_hostname=NAME)]}
                options = {"headers": public, "verify": trust, "event_hooks": hooks, "timeout": 60}
                with httpx.Client(base_url=f"https://127.0.0.1:{port}", **options) as browser:
                    eventually(lambda: answers(browser))
                    assert is_signed_in(sign_in(browser, "clinician"))
                    assert all(cookie.secure for cookie in browser.cookies.jar)
                    assert finish(browser, start(browser))["status"] == "completed"
                    assert "31536000" in browser.get("/").headers["strict-transport-security"]
            finally:
                proxy.kill()
        assert httpx.get(f"{server.url}{API}/patients", headers=public).status_code == 403
