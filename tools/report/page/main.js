// Reads the data, and redraws the page when a selector changes.
const byId = id => document.getElementById(id);
const show = (id, ...children) => byId(id).replaceChildren(...children.flat(Infinity));
const {studies, skipped, firstArch} = JSON.parse(byId("data").textContent);

for (const study of studies) {
  for (const plan of study.plans) plan.passes = plan.passes.map(index => study.passes[index]);
  // Databases name a class of words, which several fields share.
  study.name = study.name.replace(/^\S+/, words => study.flags.match(/--field (\S+)/)?.[1] ?? words);
  study.winner = study.plans[0];
  study.trials = sorted(study.plans.filter(plan => plan.trial), plan => plan.ms);
  study.card = `${study.arch}: ${study.measured ? study.device : "estimated"}`;
}
studies.sort((a, b) => a.name.localeCompare(b.name, "en", {numeric: true}));
const cards = grouped(studies, study => study.card);
const bestCovered = candidates =>
  sorted(candidates, study => -study.trials.length - (study.measured + study.logicalBytes / 2 ** 40) / 2)[0];

function offer(id, items, chosen, textOf, onChoice) {
  show(id, items.map(item => new Option(textOf(item), "", false, item === chosen)));
  byId(id).hidden = !items.length;
  byId(id).onchange = event => onChoice(items[event.target.selectedIndex]);
}

function showSweep(study, index) {
  for (const section of document.querySelectorAll(".sweep")) section.hidden = study.trials.length < 2;
  if (study.trials.length < 2) return;
  const indices = [...Array(most(study.trials.map(trial => trial.passes.length))).keys()];
  offer("pass", indices, index, i => `pass ${i + 1}`, i => showSweep(study, i));
  const trials = study.trials.filter(trial => index < trial.passes.length);
  show("axes", axisPanels(study, trials, index));
  show("heat", heatMap(study, trials, index));
  show("resources", resourcePlots(study, trials, index));
}

let chosenRival;
function showRival(study) {
  const others = [...cards.keys()].filter(card => card !== study.card).sort().reverse();
  const rival = others.includes(chosenRival) ? chosenRival : others[0];
  offer("rival", others, rival, String, card => { chosenRival = card; showRival(study); });
  show("rivals", sideBySide(study, cards.get(study.card), cards.get(rival) ?? [], showStudy));
}

function showStudy(study) {
  const sameCard = cards.get(study.card);
  offer("card", [...cards.keys()].sort(), study.card, String, card =>
    showStudy(cards.get(card).find(other => other.flags === study.flags) ?? bestCovered(cards.get(card))));
  offer("problem", sameCard, study,
    other => other.name + (other.trials.length ? ` (${other.trials.length} trials)` : ""), showStudy);
  show("summary", summary(study));
  show("passes", passBars(study));
  show("roofline", roofline(study, sameCard, showStudy));
  showSweep(study, 0);
  show("scaling", scalingPlots(study, studies, showStudy));
  showRival(study);
}

showStudy(bestCovered(studies.filter(study => !firstArch || study.arch === firstArch)));
if (skipped) {
  show("skipped", `Records left out: ${skipped}. They failed, come from an earlier toolchain, `
    + "or hold a problem or schedule that this release refuses.");
}
