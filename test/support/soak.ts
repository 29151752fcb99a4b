/** The short form of a duration or count, or the long one under `npm run test:soak`. */
export const shortOrLong = (short, long) => (process.env.SOAK ? long : short);
