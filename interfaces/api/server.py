"""The web server process."""

import uvicorn

from jarvis_project import config

if __name__ == "__main__":
    settings = config.load()
    uvicorn.run(
        "jarvis_project.asgi:application",
        host=settings.bind,
        port=settings.port,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=settings.trusted_proxies,
        log_config=None,
        access_log=False,  # a sign-in link is a secret in a path
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=1,
    )
