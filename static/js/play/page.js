// What the server wrote into the patient's page.

const { dataset } = document.querySelector("[data-assessment]");

export const page = {
  assessment: dataset.assessment,
  /** This is how long the log was when the page was made. */
  version: Number(dataset.version),
  /** This is how many balls each peg holds. */
  capacities: JSON.parse(dataset.capacities),
  /** A player with no examiner goes on to this address at the end. Others have none. */
  nextUrl: dataset.nextUrl,
  words: JSON.parse(dataset.words),
};
