"""The scripted model, for every CLI. The product ships only what its demo needs."""

from adapters.scripted import server
from tests.support import chat_api


class ScriptedModel(server.ScriptedModel):
    dialects = server.ScriptedModel.dialects | {"/v1/chat/completions": chat_api}
