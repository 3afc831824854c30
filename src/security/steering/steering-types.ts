export interface SteeringFinding {
  /** From 1, within the scanned text. */
  readonly line: number;
  /** A stable id in lower case with hyphens, such as `override`. */
  readonly rule: string;
  /** For the user. It never quotes the scanned text. */
  readonly reason: string;
  /** SHA-256 of the offending passage, whatever surrounds it. A clearance is remembered by this. */
  readonly hash: string;
}
