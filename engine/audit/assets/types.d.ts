// The types of the page's scripts, which share one scope. schemas/audit.schema.json describes the audit's keys.

/** What may be put into an element. Nothing is put in for false, null, undefined and "". */
type Content = Node | string | number | false | null | undefined | Content[];

/** What the page shows under its search bar. An empty field sets no limit. */
type View = Record<"node" | "function" | "rule" | "round" | "firing" | "page", string>;

type Port = [node: number, port: number];
type PackedNode = [id: number, name: number, op: number, particulars: number, inputs: Port[], controls: number[]];
type PackedSide = [nodes: PackedNode[], results: Port[]];
type PackedInput = [node: number, port: number, name: number, type: number];
type PackedEvidence = [bindings: [number, number][], inputs: PackedInput[], before: PackedSide, after: PackedSide];

/** As report_packing.cpp writes it. A text is a place in `texts`, and a sentence has a number for each phrase. */
interface PackedReport {
  audit: Audit;
  firings: [
    rule: number, round: number, owner: number,
    removed: number[], added: number[], changed: number[], evidence: PackedEvidence | null,
  ][];
  events: [firing: number, sentence: number[], now?: number, next?: number][];
  histories: [
    name: number, owner: number | null, fate: number, headline: number[], events: number[],
    failedChecks: [sentence: number[], message: string][],
  ][];
  aliases: [alias: number, histories: number[]][];
  texts: string[];
}

interface Phrase { text: string; kind: string }

interface Firing {
  index: number;
  rule: string;
  round: number;
  /** The function whose body changed; empty for the main graph. */
  owner: string;
  removed: string[];
  added: string[];
  changed: string[];
  evidence: PackedEvidence | null;
}

interface NodeHistory {
  name: string;
  /** Empty for the main graph, and null for the history of a whole function. */
  owner: string | null;
  fate: string;
  headline: Phrase[];
  /** Its own, as places in the report's `events`. */
  events: number[];
  failedChecks: { sentence: Phrase[]; message: string }[];
}

/** What a search found: `histories`, or else the `candidates` that the user may have meant. */
interface Answer { histories: NodeHistory[]; port: number; candidates: NodeHistory[]; isAmbiguous: boolean }

interface DrawnNode {
  id: number; name: string; op: string; particulars: string; fate: string; inputs: Port[]; controls: number[];
}

/** A firing before or after. `outside` has the tensors that it reads, by "node:port". */
interface Side {
  owner: string; nodes: DrawnNode[]; results: Port[]; outside: Map<string, { name: string; type: string }>;
}

interface Box {
  name: string;
  title: string;
  tooltip: string;
  classes: string[];
  edges: { from: Box; port: number; isControl: boolean }[];
  /** Columns from the right. */
  depth: number;
  x: number;
  y: number;
  /** Its order in its column and its height, as its first reader would like them. */
  turn?: number;
  wanted?: number;
}

interface Column<Row> {
  heading: string;
  cell: (row: Row) => Content;
  /** What it is sorted by. */
  key?: (row: Row) => number | string;
  total?: Content;
}

interface Difference { output: string; element: number[] | null; expected: string; actual: string }

interface Culprit {
  index: number; rule: string; source: string | null; before: string; after: string;
  difference: Difference | null; reproducer: string | null;
}

interface Verdict {
  status: "equivalent" | "different" | "partial" | "unverified" | "off";
  reasons: string[];
  trials: number;
  max_error: number | null;
  max_error_output: string | null;
  outputs: { checked: boolean }[];
  difference: Difference | null;
  culprit: Culprit | null;
  firings_checked: number;
  firings_unchecked: Record<string, number>;
  basis: { tolerance: string | null; definitions: string[] };
}

interface Rule {
  rule: string; source: string | null; description: string; text: string; given: string; overrides: string[];
  firings: number; nodes_added: number; nodes_removed: number; bytes_change: number; flops_change: number;
  refusals: Record<string, number>;
}

interface CheckedNode { node: string; function: string | null; op: string }
interface Violation extends CheckedNode { with: string[]; causes: { node: string; action: string; rule: string }[] }
interface UndecidedNode extends CheckedNode { term: string; reason: string }

interface Check {
  check: string; source: string; description: string; message: string | null; severity: string; text: string;
  overrides: string[]; passed: boolean; violations: Violation[]; undecided: UndecidedNode[];
}

interface BaselineDifference {
  in: string; name: string; before: number | string | null; after: number | string | null; fails_baseline: boolean;
}
interface Baseline { path: string; fails_baseline: boolean; not_compared: string[]; differences: BaselineDifference[] }

interface Cost { nodes: number; bytes: number; flops: number }

interface AuditedModel {
  path: string | null; sha256: string | null; nodes: number; function_nodes: number; ops: Record<string, number>;
}

interface Audit {
  graft_version: string;
  options: Record<string, string[]>;
  input: AuditedModel;
  frozen: Cost;
  output: AuditedModel & Cost & { written: boolean };
  boundary: { inputs: string[]; outputs: string[]; initializers: string[] };
  notes: string[];
  packs: { name: string; version: string; sha256: string }[];
  lock_departures: { message: string }[];
  rules: Rule[];
  stop: { reason: string; rounds: number; message: string | null };
  checks: Check[];
  verification: Verdict;
  baseline: Baseline | null;
}
