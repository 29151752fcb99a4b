/** An answer other than 200. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message = '',
  ) {
    super(message);
  }
}
