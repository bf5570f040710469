"""IDs as text that shows no order, time or volume."""

import json

from ._arguments import Id, id_text, request, text
from ._awaiting import finish
from ._handle import Handle
from ._native import Call, Engine


class PublicIds(Handle):
    """Turns a generator's integers into public text and back. It comes from `Nivid.public_ids`.

    The first call waits for the key in the store. With `servers`, each call waits for one.
    """

    def __init__(self, engine: Engine, name: str) -> None:
        engine.query(request("public_ids", generator=name))
        self._engine, self._name = engine, name

    def encode(self, id: Id) -> str:
        """The public text of an ID."""
        return str(json.loads(self._encode(id).wait()))

    def decode(self, public: str) -> int:
        """The ID behind public text. A typing mistake gives the kind `invalid-input`."""
        return int(json.loads(self._decode(public).wait()))

    async def encode_async(self, id: Id) -> str:
        """`encode`, without blocking the event loop."""
        return str(json.loads(await finish(self._encode(id))))

    async def decode_async(self, public: str) -> int:
        """`decode`, without blocking the event loop."""
        return int(json.loads(await finish(self._decode(public))))

    def _encode(self, id: Id) -> Call[str]:
        return self._engine.command(request("encode_public", generator=self._name, id=id_text(id)))

    def _decode(self, public: str) -> Call[str]:
        public = text("a public ID", public)
        return self._engine.command(request("decode_public", generator=self._name, text=public))
