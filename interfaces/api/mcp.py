from rest_framework.routers import SimpleRouter


def register(router: SimpleRouter) -> None: ...
