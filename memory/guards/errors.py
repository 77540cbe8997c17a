"""Why a guard was not added or changed."""

from memory.errors import Declined


class GuardDeclined(Declined):
    area = "guards"
