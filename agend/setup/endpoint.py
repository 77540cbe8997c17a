"""Whether a reviewer's endpoint answers, found by asking it one tiny question."""

import asyncio
import os
from collections.abc import Mapping

from pydantic import BaseModel

from adapters.redaction.redactor import Redactor, secrets_among
from adapters.session import BackendError, Query
from agend.config import Endpoint
from agend.services.endpoint.client import EndpointClient
from agend.setup.findings import Finding, failed, ok, warning
from reflection.review.reply import BadReply, parse, strict_schema


class _Ready(BaseModel):
    ready: bool


def check_endpoint(name: str, endpoint: Endpoint, variables: Mapping[str, str]) -> Finding:
    key = {**os.environ, **variables}.get(endpoint.api_key_env or "", "")
    client = EndpointClient(endpoint, Redactor([key, *secrets_among(variables)]))
    query = Query('Reply with this JSON: {"ready": true}', "Ready?", strict_schema(_Ready))
    model = f"{endpoint.model} at {endpoint.address}"
    try:
        completion = asyncio.run(client.complete(query, key, variables))
        if completion.problem:
            raise completion.problem
        parse(completion.text, _Ready)
    except BackendError as error:
        fix = f"Check the server, .env, and `instances.{name}` in fleet.yaml."
        return failed("Reviewer", f"{name}: {error.failure.detail.rstrip('.')}.", fix)
    except BadReply:
        detail = f"{name}: {model} answers, but not in JSON, so its reviews will fail."
        return warning("Reviewer", detail, "Use a stronger model.")
    return ok("Reviewer", f"{name}: {model} answers.")
