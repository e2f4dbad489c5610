"""From pending messages to checked facts and episodes."""
