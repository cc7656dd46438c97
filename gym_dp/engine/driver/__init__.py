"""Consuming a planner's steps: counting the work, stopping, proving a bound and telling listeners."""
