/** A released file. */
export type Artifact = {
  readonly name: string;
  readonly version: string;
  readonly arch: string;
  readonly url: string;
  readonly checksum_url: string;
};
