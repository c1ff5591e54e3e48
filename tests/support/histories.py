"""A seeded story of backups, wipes, restores and clock changes, and the judge of what retention may delete in it."""

import random
from dataclasses import dataclass, field


@dataclass
class Story:
    """`cluster` does the work. It writes the same keys after every wipe, as a provisioning script would."""

    cluster: object
    seed: int
    # The backups that today's data has grown out of.
    past: tuple = ()
    # That of each backup that was ever taken, the backup itself included.
    pasts: dict = field(default_factory=dict)
    # Each saved copy of the disk, with its past.
    images: list = field(default_factory=list)
    told: list = field(default_factory=list)
    deleted: int = 0
    # The backups from before the first change of the member that takes them.
    first_members: frozenset = frozenset()

    def play(self, events):
        self.dice = random.Random(self.seed)
        resets = {self.save_the_disk: 1, self.wipe: 1, self.restore_by_hand: 1, self.revert_the_disk: 1}
        self._play(events, resets)

    def go_on_with_other_members(self, events):
        """Only the stamp of the member that took the backups shows a reset here. So it takes one more first."""
        self.back_up()
        self.first_members = frozenset(self.pasts)
        self.another_member_takes_over()
        self._play(events, {self.another_member_takes_over: 1})

    def _play(self, events, more):
        choices = {self.back_up: 10, self.write: 8, self.compact: 3, self.change_the_clock: 3, **more}
        for _ in range(events):
            (event,) = self.dice.choices(list(choices), choices.values())
            self.told.append(event.__name__)
            event()

    def back_up(self):
        before, keep = self.cluster.names(), self.dice.choice((0, 1, 1, 2, 3))
        name = self.cluster.back_up(keep)
        after = self.cluster.names()
        self.past = self.pasts[name] = (*self.past, name)
        where = f"seed {self.seed}: {self.told}"

        assert name in after, where
        # Another member's backup may fit two histories of the first member. Only their newest are then sure to stay.
        assert before - after <= {*self.past, *self.first_members}, f"another history loses a backup, {where}"
        assert keep or before <= after, f"a backup goes though no number was given, {where}"
        newest = {one for one in self.pasts if not any(one in past[:-1] for past in self.pasts.values())}
        assert newest <= after, f"a history loses its newest backup, {where}"

        if self.cluster.is_exact and not self.first_members:
            shared = {earlier for other in after - set(self.past) for earlier in self.pasts[other]}
            assert not keep or len(after & set(self.past) - shared) <= keep, f"too many stay, {where}"
            assert len(self.cluster.newest_of_each_history()) == len(newest), f"histories are miscounted, {where}"
        elif self.cluster.is_exact:
            assert len(self.cluster.newest_of_each_history()) >= len(newest), f"two histories are merged, {where}"
        self.deleted += len(before - after)

    def another_member_takes_over(self):
        self.cluster.take_over(self.dice.choice(("a1", "b2", "c3")))

    def write(self):
        self.cluster.write(self.dice.choice((1, 3, 20, 80)))

    def compact(self):
        self.cluster.compact()

    def change_the_clock(self):
        self.cluster.clock += self.dice.choice((-(10**7), -3600, 3600, 10**7)) + self.dice.random()

    def wipe(self):
        self.cluster.wipe()
        self.past = ()

    def restore_by_hand(self):
        if self.cluster.names():
            self.cluster.restore(self.dice.choice(sorted(self.cluster.names())))
            self.past = ()

    def save_the_disk(self):
        self.images.append((self.cluster.save(), self.past))

    def revert_the_disk(self):
        if self.images:
            image, self.past = self.dice.choice(self.images)
            self.cluster.revert(image)
