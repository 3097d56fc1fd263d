"""What the bridge must not forget, in the store's key-value table."""

import asyncio

import msgspec

from host.crossing import Crossing
from host.matrix.waiting import log
from sessions.store.store import Store


class Ledger:
    """Keys are per account, since rooms and sync tokens mean nothing to another."""

    def __init__(self, store: Store, crossing: Crossing, user_id: str) -> None:
        self._store, self._crossing = store, crossing
        self._prefix = f"matrix/{user_id}/"
        self._in_order = asyncio.Lock()

    def load[T](self, key: str, kind: type[T]) -> T | None:
        data = self._store.get_value(self._prefix + key)
        return None if data is None else _decode(key, data, kind)

    def load_all[T](self, prefix: str, kind: type[T]) -> list[T]:
        rows = self._store.values(self._prefix + prefix).items()
        return [value for key, data in rows if (value := _decode(key, data, kind)) is not None]

    async def save(self, key: str, value: msgspec.Struct) -> None:
        async with self._in_order:
            data = msgspec.json.encode(value)
            await self._crossing.to_trio(self._store.set_value, self._prefix + key, data)

    async def drop(self, key: str) -> None:
        async with self._in_order:
            await self._crossing.to_trio(self._store.delete_value, self._prefix + key)


def _decode[T](key: str, data: bytes, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        log.warning("Matrix: ignoring the damaged record %s: %s", key, error)
        return None
