"""The Kafka adapter: messages in, with their offsets stored in the same transaction as their events."""
