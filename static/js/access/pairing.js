// Goes on to the console once the patient's device has used the code.

const offer = document.getElementById("offer");
const assessment = `/assessments/${offer.dataset.assessment}`;
// This stops a little early, so that an expired code is not taken for a used one.
const expiresAt = Date.now() + (offer.dataset.seconds - 10) * 1000;

async function check() {
  if (Date.now() > expiresAt) {
    offer.hidden = true;
    document.getElementById("expired").hidden = false;
    return;
  }
  const waiting = await fetch(`${assessment}/pair/waiting`)
    .then((answer) => answer.json())
    .catch(() => true);
  if (waiting === false) location.replace(`${assessment}/console`);
  else setTimeout(check, 500);
}

check();
