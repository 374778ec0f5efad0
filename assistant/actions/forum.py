from textwrap import wrap

from django.contrib.auth.models import User

from assistant import queries
from assistant.models import Post
from assistant.text import storable
from orchestration.models import Run


def post(
    user: User, body: str, *, title: str = "", reply_to: int | None = None, role: str = "", run: Run | None = None
) -> Post:
    """A new post, titled by its opening words if need be, or a reply. Replying to a reply joins the same post."""
    body = storable(body, "body", Post.LONGEST_BODY)
    if reply_to is not None:
        target = queries.one(Post.objects.filter(user=user), reply_to)
        return Post.objects.create(user=user, parent_id=target.parent_id or target.pk, body=body, role=role, run=run)
    title = storable(title.strip() or wrap(body.splitlines()[0], 80)[0], "title", Post.LONGEST_TITLE)
    return Post.objects.create(user=user, title=title, body=body, role=role, run=run)
