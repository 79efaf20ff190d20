"""Which task runs on which node. Ray is minutes late in failing the tasks of a host that has gone silent."""

import os
import uuid
from collections.abc import Iterable

import ray
from ray.experimental import internal_kv


class TaskNodes:
    """Each worker keeps one entry in the head's key-value store, so this costs the driver nothing."""

    def __init__(self) -> None:
        self._prefix = f"raysim/{uuid.uuid4().hex}"

    def note_this_task(self) -> None:
        context = ray.get_runtime_context()
        key = f"{self._prefix}/{context.get_node_id()}/{os.getpid()}"
        internal_kv._internal_kv_put(key, str(context.get_task_id()))

    def latest_tasks(self, nodes: Iterable[str]) -> set[str]:
        """The id of the last task that each worker on these nodes began."""
        keys = [key for node in nodes for key in internal_kv._internal_kv_list(f"{self._prefix}/{node}/")]
        return {internal_kv._internal_kv_get(key).decode() for key in keys}

    def forget(self) -> None:
        internal_kv._internal_kv_del(self._prefix, del_by_prefix=True)
