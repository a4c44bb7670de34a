"""Gets each output's frames to its outlet in stream order, whatever order the stages run in."""

from clinker.exec import codec
from clinker.exec.outlets import Outlet
from clinker.exec.parking import Parking
from clinker.exec.tasks import Frame
from clinker.plan.model import Plan


class Delivery:
    def __init__(self, plan: Plan, outlets: dict[int, Outlet], parking: Parking) -> None:
        self.plan, self.outlets, self.parking = plan, outlets, parking
        # The origins that each channel has still to get, in order. One without any takes frames as they come.
        self.awaited = {channel: list(plan.channels.get(channel, ())) for channel in outlets}
        # The channels that cannot start until `concat` has settled their frame, and where it will be.
        self.unframed = {
            output.channel: output.frame_channel
            for output in plan.outputs.values()
            if output.frame_channel is not None and output.writer.framed
        }
        self.complete: set[tuple[int, str]] = set()

    def takes_now(self, channel: int, origin: str) -> bool:
        return channel in self.outlets and channel not in self.unframed and self.awaited[channel][:1] in ([], [origin])

    def deliver(self, frame: Frame) -> None:
        self.outlets[frame.channel].add(frame.note, frame.data)

    def stage_done(self, number: int) -> None:
        stage = self.plan.stages[number]
        self.complete |= {(channel, stage.origin) for channel in stage.writes}
        for channel, settled in list(self.unframed.items()):
            if settled in stage.writes and (frame := self.parking.frame(settled, None, 0)):
                self.outlets[channel].around = codec.unpack_events(frame.data)[0][1]
                del self.unframed[channel]
        for channel, origins in self.awaited.items():
            while origins and channel not in self.unframed:
                for frame in self.parking.take_origin(channel, origins[0]):
                    self.deliver(frame)
                if (channel, origins[0]) not in self.complete:
                    break
                del origins[0]
