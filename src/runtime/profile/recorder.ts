// Implements the markers of the instrumented form, and times one evaluation of it.
//
// The interval between two markers is charged to a node of the call tree: the blocks that are open during it. The cost
// of a marker is subtracted from each interval, so a block's time is at most that of the block that contains it.
import { CALIBRATION_BLOCK, type Markers, type ProfileBlock } from "../../abi/profile.js";
import { sumTimings, type ProfileTiming } from "./timing.js";

export interface Recording {
  /** One for each name whose blocks were entered. */
  readonly timings: readonly ProfileTiming[];
  /** The time of the whole evaluation, inside and outside blocks. */
  readonly seconds: number;
  /** The number of intervals in which the clock advanced. */
  readonly tickCount: number;
  /** A block that was entered while another of its name was open. */
  readonly reenteredBlock: ProfileBlock | undefined;
}

/** Indices into the children of a node, for each block. */
const [NO_AUTODIFF, AUTODIFF, REVERSE, MODE_COUNT] = [0, 1, 2, 3];

class CallNode {
  readonly children: (CallNode | undefined)[] = [];
  entryCount = 0;
  /** The intervals in which this node was the innermost. */
  intervalCount = 0;
  milliseconds = 0;

  constructor(
    readonly parent?: CallNode,
    readonly blockIndex = NaN,
    readonly mode = NO_AUTODIFF,
  ) {}

  getChild(blockIndex: number, mode: number): CallNode {
    return (this.children[(blockIndex - CALIBRATION_BLOCK) * MODE_COUNT + mode] ??= new CallNode(
      this,
      blockIndex,
      mode,
    ));
  }

  /** Returns this node or its nearest ancestor that has `blockIndex`. */
  findOpenBlock(blockIndex: number): CallNode | undefined {
    return this.blockIndex === blockIndex ? this : this.parent?.findOpenBlock(blockIndex);
  }

  /** The children are kept, so that a later evaluation allocates nothing between markers. */
  reset(): void {
    this.entryCount = this.intervalCount = this.milliseconds = 0;
    for (const child of this.children) child?.reset();
  }
}

export class Recorder {
  private readonly root = new CallNode();
  private current = this.root;
  private intervalStart = 0;
  private tickCount = 0;
  private reenteredBlock: ProfileBlock | undefined;

  readonly markers: Markers = {
    beginProfile: () => this.reset(),
    enterProfile: (blockIndex) => this.enterBlock(blockIndex, NO_AUTODIFF),
    enterAutodiffProfile: (blockIndex) => this.enterBlock(blockIndex, AUTODIFF),
    enterReverseProfile: (blockIndex) => this.enterBlock(blockIndex, REVERSE),
    exitProfile: (blockIndex) => this.exitBlock(blockIndex),
  };

  constructor(private readonly blocks: readonly ProfileBlock[]) {}

  reset(): void {
    this.root.reset();
    this.current = this.root;
    this.tickCount = 0;
    this.reenteredBlock = undefined;
    this.intervalStart = performance.now();
  }

  /** Ends the blocks that are still open, as they are after a failure. */
  finishRecording(): Recording {
    this.endInterval();
    const calibration = this.root.getChild(CALIBRATION_BLOCK, NO_AUTODIFF);
    const markerMilliseconds = calibration.milliseconds / Math.max(calibration.intervalCount, 1);
    const timings: ProfileTiming[] = [];
    const collectTimings = (node: CallNode): number => {
      const index = timings.length;
      let seconds = Math.max(node.milliseconds - node.intervalCount * markerMilliseconds, 0) / 1000;
      for (const child of node.children)
        if (child?.entryCount && child !== calibration) seconds += collectTimings(child);
      if (node === this.root) return seconds;
      timings.splice(index, 0, {
        name: this.blocks[node.blockIndex].name,
        totalSeconds: seconds,
        forwardSeconds: node.mode === REVERSE ? 0 : seconds,
        reverseSeconds: node.mode === REVERSE ? seconds : 0,
        autodiffCalls: node.mode === AUTODIFF ? node.entryCount : 0,
        noAutodiffCalls: node.mode === NO_AUTODIFF ? node.entryCount : 0,
      });
      return seconds;
    };
    const seconds = collectTimings(this.root);
    return { timings: sumTimings(timings), seconds, tickCount: this.tickCount, reenteredBlock: this.reenteredBlock };
  }

  private endInterval(): void {
    const now = performance.now();
    if (now > this.intervalStart) this.tickCount++;
    this.current.milliseconds += now - this.intervalStart;
    this.current.intervalCount++;
    this.intervalStart = now;
  }

  private enterBlock(blockIndex: number, mode: number): void {
    this.endInterval();
    // A block that is not reentrant can be open only because quadrature has caught an error that skipped its exit.
    const open = this.current.findOpenBlock(blockIndex);
    if (open && this.blocks[blockIndex].reentrantLocation) this.reenteredBlock ??= this.blocks[blockIndex];
    this.current = (open?.parent ?? this.current).getChild(blockIndex, mode);
    this.current.entryCount++;
  }

  private exitBlock(blockIndex: number): void {
    this.endInterval();
    this.current = this.current.findOpenBlock(blockIndex)?.parent ?? this.current;
  }
}
