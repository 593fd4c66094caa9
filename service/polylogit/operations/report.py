"""A stored version's report."""

import sys

from polylogit.store.store import Store


def report(store: Store, model_id: str) -> bytes:
    from polylogit.model.html.pages import report_html

    model = store.with_parts(model_id)
    name = model.stored.name or ""
    history = store.history(name, limit=sys.maxsize)
    live = f"{name}:{store.folder(name).live()}"
    return report_html(model, store.card(model.id or ""), live, history.events)
