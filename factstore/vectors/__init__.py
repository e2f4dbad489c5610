"""The only writer of embeddings."""
