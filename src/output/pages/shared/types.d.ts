/** What profile_page.cpp writes. */
export interface Data {
  events: { name: string; countsTime: boolean; isTimed: boolean; isOnlyDrawn: boolean }[];
  recordings: { name: string; start: string; span: number }[];
  roots: Root[];
  rules: { option: string }[];
  warnings: { text: string }[];
  sides: number[];
  normalizes: boolean;
  bySamples: boolean;
  isDamaged: boolean;
  colors: Record<string, string>;
  texts: string[];
  columns: Record<string, [count: number, packed: string]>;
  exploration?: {
    findings: { cause: string; binary: string; problem: string; cost: string; cure: string }[];
    options: Option[];
    removals: Option[];
    foldsRecursion: boolean;
    code?: Code;
    codeFile?: { name: string; checksum: number };
  };
}

export interface Option {
  option: string;
  value: string;
}

/** The private part of an explorer. */
export interface Code {
  sources: { file: number; lines: Record<string, string> }[];
  listings: { name: string; start: string; length: number }[];
  removals: Option[];
  columns: Data["columns"];
}

/** What the stacks of one tree have in common. */
export interface Root {
  event: number;
  recording: number;
  pid: number;
  tid: number;
  comm: string;
  state: string;
  /** What it waits for, where that is known. */
  wait: string;
  end: string;
  why: number;
  isCut: boolean;
  noStack: number;
  leftOut: number;
  /** The command line has removed its stacks, and its samples count only for the whole. */
  isDropped: boolean;
}

/** An option of the command line without its dashes, and its value. */
export type Edit = [option: string, value: string];
/** Nanoseconds from the start of a recording. */
export type Span = [from: number, to: number];

export interface Subset {
  recording: number;
  /** None stands for all. */
  tids: number[];
  range: Span | null;
}

/** All that the URL holds. */
export interface State extends Subset {
  tab: string;
  event: number;
  bySamples: boolean;
  edits: Edit[];
  showsScheduler: boolean;
  baseline: Subset | null;
  normalizes: boolean;
  showsOuter: boolean;
  /** The labels on the way to the box that fills the width. */
  zoom: number[];
  zoomedTab: string;
  /** A frame of the selected function, or -1. */
  frame: number;
  search: string;
  isRegex: boolean;
  sort: string;
  rows: number;
  listsAll: boolean;
  showsHeat: boolean;
  /** A part of the names of the lanes that are shown. */
  lanes: string;
  /** Processes of one name share a lane, and so do their threads. */
  groupsLanes: boolean;
  window: Span | null;
}

/** What a box or a row is called. `frame` is the first one with this label, or -1. */
export interface Label {
  text: string;
  kind: string;
  detail: string;
  frame: number;
  cause?: string;
}

/** Each frame of each stack after the transforms. `node` is the profile's node that a link comes from. */
export interface Links {
  count: number;
  parent: Int32Array;
  /** -1 for a root. */
  frame: Int32Array;
  node: Int32Array;
  /** For each of the profile's nodes, the link in which its stack ends, or -1 if that is dropped. */
  end: Int32Array;
}

/** Links merged by label. Node 0 is the root, and a node comes after its parent. */
export interface Tree {
  count: number;
  parent: Int32Array;
  label: Int32Array;
  firstChild: Int32Array;
  nextSibling: Int32Array;
  ofLink: Int32Array;
}

export interface Costs {
  self: Float64Array;
  total: Float64Array;
}

/** By the profile's node. `whole` includes what transforms drop. */
export interface Weights {
  byNode: Float64Array;
  whole: number;
}

export interface Box {
  label: number;
  node: number;
  weight: number;
  /** The baseline's weight in a comparison, and else the part in stitched stacks. */
  other: number;
  /** In time order: its sample, if it has only one. */
  sample?: number;
  parent?: Box;
  children?: Box[];
  /** Bottom-up: pairs of the node that a stack has reached, and the node where it began. */
  stacks?: number[];
}

export interface Placed {
  box: Box;
  x: number;
  width: number;
  isAbove?: boolean;
}

/** Rows of boxes, from the top, with what they do. */
export interface Picture {
  /** It may stop after `most` rows. `ticks` are the rows and places of matches that are too narrow to draw. */
  layOut(width: number, most: number): { rows: Placed[][]; ticks: [row: number, x: number][] };
  /** The scroll position starts over when this changes. */
  identity: string;
  focusRow: number;
  describe(box: Box): string;
  activate(box: Box): void;
}

/** What a view puts into the page. */
export interface Shown {
  panes: HTMLElement[];
  tools?: (Node | string)[];
  note?: string;
  /** Called once the panes are in the page. */
  draw?: () => void;
}

export type Page = import("./page.js").Page;

export interface View {
  title: string;
  show(page: Page): Shown;
}

/** What the explorer adds to a flame graph. */
export interface Extension {
  views: Record<string, View>;
  show(page: Page): void;
}
