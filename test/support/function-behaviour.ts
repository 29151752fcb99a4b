/** Makes the function's pods, those it has and those it gets, answer with this `(request, response)` handler. */
export function answerWith({ executor }, name, handler) {
  for (const pod of executor.podsOf(name)) pod.handler = handler;
  executor.beforeReply.set(name, (pod) => (pod.handler = handler));
}

/** A cold request passes through the holding listener and a warm one does not, so most things need both. */
export const COLD_THEN_WARM = ['cold', 'warm'];

/** The values of each line with this name, in any letter case. */
export function linesNamed({ rawHeaders }, name) {
  return rawHeaders.filter((_, at) => at % 2 === 1 && rawHeaders[at - 1].toLowerCase() === name);
}

/** The names as they were spelt, sorted. */
export function headerNames({ rawHeaders }) {
  return rawHeaders.filter((_, at) => at % 2 === 0).sort();
}
