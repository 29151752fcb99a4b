/** The route configurations that have fixed names, besides each listener's root table. */
export const SCOPES = {
  /** Where an internal call goes once its function has been found. */
  functions: 'functions',
} as const;

/** The name of a directory's route is this, and then the scope of its shard. */
export const DIRECTORY_ROUTE = 'shard: ';
