"""How many requests to keep in flight, found from the server's delays and refusals.

It works in rounds. A round ends after as many replies as the limit, so by Little's law its length
is the mean time that a request takes. That stays the same while the server keeps up, and grows
with the limit once requests have to queue.
"""

import math

FIRST_LIMIT, HIGHEST_LIMIT = 8, 128
_TOLERATED_SLOWDOWN = 3
"""A round may take this many times as long as the quickest. So much can the limit grow, too."""
_FIRST_GROWTH = 8
"""Most servers that refuse none of the first requests can take far more."""
_TOLERATED_SHARE_OF_TIMEOUT = 1 / 3
_GROWTH_AFTER_A_REFUSAL = 1.25
_FIRST_REST, _LONGEST_REST = 4, 64
"""Rounds without growth after a refusal. It doubles each time, as every refusal costs a pause."""


class Concurrency:
    def __init__(self, stated: int | None, timeout: float, now: float) -> None:
        """A limit that the user `stated` never changes."""
        self.limit = stated or FIRST_LIMIT
        self._is_fixed = stated is not None
        self._longest_round = timeout * _TOLERATED_SHARE_OF_TIMEOUT
        self._quickest_round = math.inf
        self._round_started, self._replies = now, 0
        self._rest = self._rounds_to_rest = 0
        self._last_limit, self._was_refused = self.limit, False

    def note_reply(self, now: float) -> None:
        self._replies += 1
        if self._is_fixed or self._replies < self.limit:
            return
        factor = self._factor_after(seconds=now - self._round_started)
        wanted = math.ceil(self.limit * factor) if factor > 1 else int(self.limit * factor)
        self._last_limit, self.limit = self.limit, min(max(wanted, 1), HIGHEST_LIMIT)
        self._round_started, self._replies, self._was_refused = now, 0, False

    def note_refusal(self, still_in_flight: int) -> None:
        """Lowers the limit to what the server has admitted.

        Half of the last round's limit stays, as a limit per minute refuses everything for a while.
        """
        if self._is_fixed:
            return
        if not self._was_refused:
            self._was_refused = True
            self._rest = self._rounds_to_rest = min(2 * self._rest or _FIRST_REST, _LONGEST_REST)
        self.limit = min(self.limit, max(still_in_flight, self._last_limit // 2, 1))

    def _factor_after(self, seconds: float) -> float:
        growth = _FIRST_GROWTH if self._quickest_round == math.inf else _TOLERATED_SLOWDOWN
        # Delays at so low a limit are not ours: the questions have become slower to answer.
        if self.limit <= FIRST_LIMIT or seconds < self._quickest_round:
            self._quickest_round = seconds
        tolerated = min(growth * self._quickest_round, self._longest_round)
        factor = max(tolerated / seconds, 1 / 2) if seconds else growth
        if self._rounds_to_rest:
            self._rounds_to_rest -= 1
            return min(factor, 1)
        return min(factor, _GROWTH_AFTER_A_REFUSAL) if self._rest else factor
