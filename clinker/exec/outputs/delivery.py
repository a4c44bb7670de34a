"""Passes each output's blocks to its collector in output order, whatever order the stages run in."""

from clinker.exec.exchange import codec
from clinker.exec.exchange.store import BlockStore
from clinker.exec.outputs.collectors import Collector
from clinker.exec.tasks import Block
from clinker.plan.physical import Plan


class Delivery:
    def __init__(self, plan: Plan, collectors: dict[int, Collector], store: BlockStore) -> None:
        self.plan, self.collectors, self.store = plan, collectors, store
        # For each output channel, the origins that it still expects, in order. If there are none, it takes any block.
        self.awaited = {channel: list(plan.channels.get(channel, ())) for channel in collectors}
        # The output channels that must wait for `concat` to compute their header, each with the channel that will bring
        # it.
        self.awaiting_frame = {
            output.channel: output.frame_channel
            for output in plan.outputs.values()
            if output.frame_channel is not None and output.writer.framed
        }
        self.complete: set[tuple[int, str]] = set()
        # Whether all blocks must wait, since the run may yet start another pass.
        self.is_held = plan.rejects_groups

    def takes_now(self, channel: int, origin: str) -> bool:
        """Whether it is this origin's turn in an output. If not, its blocks wait in the store."""
        return (
            channel in self.collectors
            and not self.is_held
            and channel not in self.awaiting_frame
            and self.awaited[channel][:1] in ([], [origin])
        )

    def deliver(self, block: Block) -> None:
        self.collectors[block.channel].add(block.note, block.data)

    def stage_done(self, number: int) -> None:
        """Deliver the stored blocks whose turn has come now that a stage is complete."""
        stage = self.plan.stages[number]
        self.complete |= {(channel, stage.origin) for channel in stage.writes}
        for channel, frame_channel in list(self.awaiting_frame.items()):
            if frame_channel in stage.writes and (block := self.store.block(frame_channel, None, 0)):
                self.collectors[channel].around = next(codec.unpack_batches(block.data)).envelopes[0]
                del self.awaiting_frame[channel]
        for channel, origins in self.awaited.items():
            while origins and channel not in self.awaiting_frame:
                for block in self.store.take_origin(channel, origins[0]):
                    self.deliver(block)
                if (channel, origins[0]) not in self.complete:
                    break
                del origins[0]
