"""An in-memory fleet in two chats, with people in each.

first chat:  web, api     Olive (owner), Adam (admin), Mia (member)
`team`:      docs, site   Lena (owner), Tom (member)
"""

from agend.messaging.address import general_of
from agend.messaging.messages import Stranger
from agend.messaging.people import Admission
from tests.support.memory_fleet import address_of

IDS = {"Olive": "1", "Adam": "2", "Mia": "3", "Lena": "4", "Tom": "5", "Sam": "6"}
TEAM_GENERAL = general_of("team")


class Team:
    def __init__(self, fleet):
        self.fleet = fleet

    def configure(self, *, chats=2, access=None, top=None, **defaults):
        first = {"id": "main", "group_id": -1, "access": {"allowed_users": [1]} | (access or {})}
        second = {"id": "team", "group_id": -2, "access": {"allowed_users": [4]}}
        agents = {"web": {}, "api": {}}
        if chats > 1:
            agents |= {name: {"channel_id": "team"} for name in ("docs", "site")}
        self.fleet.configure(
            agents, {"channels": [first, second][:chats]} | (top or {}), **defaults
        )
        for name, user in IDS.items():
            self.fleet.app.people.note_name(user, name)

    async def start(self, **settings):
        self.configure(**settings)
        self.admit("Adam", Admission.ADMIN)
        self.admit("Mia")
        if "team" in self.fleet.app.config.current.channels:
            self.admit("Tom", channel_id="team")
        await self.fleet.start()

    def admit(self, name, admission=Admission.MEMBER, channel_id=""):
        self.fleet.app.people.decide(channel_id, IDS[name], admission)

    def person(self, name, channel_id=None):
        """In the first chat that has them, unless another is named."""
        places = ("", "team") if channel_id is None else (channel_id,)
        found = (self.fleet.app.people.find(place, IDS[name]) for place in places)
        return next(filter(None, found), None)

    def say(self, name, where, text, **fields):
        there = self.person(name, self.fleet.app.agents.channel_at(address_of(where).thread))
        return self.fleet.say(where, text, by=there or self.person(name), **fields)

    def press(self, name, message, label):
        return self.fleet.press(message, label, by=self.person(name))

    async def turn(self, name, agent, text, *steps):
        """Returns the prompt that the agent got."""
        self.fleet.on(text, *steps, "Done.")
        self.say(name, agent, text)
        await self.fleet.idle()
        await self.fleet.until(lambda: not self.fleet.app.knowledge.candidates.agents())
        return self.fleet.prompts(text)[-1]

    def knock(self, user, name="Sam", channel_id=""):
        """Someone unknown writes. Returns the card, if there is a new one."""
        earlier, address = len(self.fleet.posted), general_of(channel_id).on("test")
        self.fleet.app.router.meet(Stranger(channel_id, user, name, "@handle", address))
        return next(iter(self.fleet.posted[earlier:]), None)
