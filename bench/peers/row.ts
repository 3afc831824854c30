/** One measure, with the samples of Paddock and of what it stands beside. */
export interface Row {
  readonly measure: string;
  readonly beside: string;
  readonly ours: readonly number[];
  readonly theirs: readonly number[];
}
