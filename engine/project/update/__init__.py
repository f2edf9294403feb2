"""Bringing a table up to date from a newer export, without losing the user's corrections."""

from engine.project.update.entries import Outcome
from engine.project.update.plan import Update, plan_update

__all__ = ["Outcome", "Update", "plan_update"]
