"""A support bot for many customers. Each has a scope, and a worker learns from their tickets in the background."""

from factstore import FactStore
from plain_loop import ollama

KEEP = "Also keep each order number. Leave out payment details."


def open_memory(db):
    store = FactStore(db, profile="person", instructions=KEEP)
    handbook = store.scoped("handbook")
    handbook.remember("A router can be returned within 30 days", metadata={"product": "router"})
    handbook.remember("A phone can be returned within 14 days", metadata={"product": "phone"})
    return store


def announce(store, text, product, expires):
    """Tell every customer of a product, for a while."""
    store.scoped("handbook").remember(text, "Constraints", metadata={"product": product}, expires=expires)


def answer(store, customer, ticket, product, text, chat):
    memory = store.scoped(f"customer-{customer}")
    # Standing facts, such as "answer me in Polish", are in it whatever the question and the product.
    known = memory.context(text, where={"product": product}, include_scope="handbook")
    question = {"role": "user", "content": text}
    reply = chat([{"role": "system", "content": f"You answer support tickets.\n{known}"}, question])
    turn = [question, {"role": "assistant", "content": reply}]
    memory.ingest(turn, ticket, append=True, metadata={"product": product, "ticket": ticket})
    return reply


if __name__ == "__main__":
    with open_memory("support.db") as store, store.worker("ollama:qwen3:8b", idle=5):
        announce(store, "Routers ship two days late", "router", expires="7d")
        while text := input("> "):
            print(answer(store, "42", "ticket-1", "router", text, ollama("qwen3:8b")))
