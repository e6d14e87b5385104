export interface Voter {
  readonly healthy: boolean;
}

/** Whether etcd can serve with these voting members: more than half of them must be healthy. */
export function hasQuorum(voters: readonly Voter[]): boolean {
  return voters.filter(({ healthy }) => healthy).length > voters.length / 2;
}

/** Whether a member may be restarted. With one or two there is no spare, so the cluster pauses until it is back. */
export function canSpare<V extends Voter>(voters: readonly V[], member: V): boolean {
  if (!member.healthy || (voters.length <= 2 && voters.every(({ healthy }) => healthy))) return true;
  return hasQuorum(voters.map((each) => (each === member ? { healthy: false } : each)));
}
