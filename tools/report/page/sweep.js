// The trials of one problem, fastest first, seen through the pass at `index`.
const SLOWEST_DRAWN = 1.5;
const AXIS_ROWS = 6;
const HEAT_ROWS = 14;

const stagesOf = pass => pass.text.split(" ")[0];
const choicesOf = pass => ({stages: stagesOf(pass), ...pass.settings});
const slowdownOf = (study, trial) => Math.min(trial.ms / study.trials[0].ms, SLOWEST_DRAWN);

// Time with `value` over time with `base`, for each set of trials that agree in everything else.
function pairedRatios(trials, index, axis, value, base) {
  const theRest = trial => JSON.stringify(
    trial.passes.map((pass, i) => i === index ? {...choicesOf(pass), [axis]: ""} : pass.text));
  return [...grouped(trials, theRest).values()].flatMap(alike => {
    const [changed, kept] = [value, base].map(v => alike.find(t => choicesOf(t.passes[index])[axis] === v));
    return changed && kept ? [changed.ms / kept.ms] : [];
  });
}

function axisPanel(study, trials, index, axis, groups) {
  const rows = [...groups].slice(0, AXIS_ROWS);
  const x = ratio => 116 + 140 * (ratio - 1) / (SLOWEST_DRAWN - 1);
  const bottom = 26 + 17 * rows.length;
  const drawRow = ([value, own], row) => {
    const y = 32 + 17 * row;
    const ratios = row ? pairedRatios(trials, index, axis, value, rows[0][0]) : [];
    return [label(106, y, value === "0" ? "default" : value, "end"),
      own.map((trial, i) => dot(x(slowdownOf(study, trial)), y + (i && i * 5 % 9 - 4), i ? 1.8 : 3.5,
                                styleOf(study) + (i ? "" : " strong"), tipOf(study, trial))),
      label(316, y, marked(study, percent(own[0].ms / study.trials[0].ms)), "end", styleOf(study)),
      ratios.length ? label(400, y, marked(study, `${percent(median(ratios))} (${ratios.length})`), "end", styleOf(study)) : []];
  };
  return canvas(400, bottom + 16, svg("text", {y: 16, "font-weight": "bold", "font-size": 13}, axis),
    groups.size > rows.length ? label(106, bottom + 6, `${groups.size - rows.length} slower`, "end", "faint") : [],
    [1, 1.25, 1.5].map(t => [rule(x(t), 22, x(t), bottom), label(x(t), 12, `+${100 * t - 100}%`, "middle", "faint")]),
    label(316, 12, "best", "end", "faint"), label(400, 12, "alone", "end", "faint"), rows.map(drawRow));
}

function axisPanels(study, trials, index) {
  const splits = grouped(study.trials, trial => trial.passes.map(pass => pass.bits).join(" / "));
  const axes = Object.keys(choicesOf(trials[0].passes[index]))
    .map(axis => [axis, grouped(trials, trial => choicesOf(trial.passes[index])[axis])]);
  const varied = [["bits per pass", splits], ...axes].filter(([, groups]) => groups.size > 1);
  const spread = groups => [...groups.values()].at(-1)[0].ms / [...groups.values()][0][0].ms;
  // Panels of one height share a row; among them the axis that matters most comes first.
  return sorted(varied, ([, groups]) => -Math.min(groups.size, AXIS_ROWS) + 1 / spread(groups))
    .map(([axis, groups]) => axisPanel(study, trials, index, axis, groups));
}

function heatMap(study, trials, index) {
  const threadsOf = trial => Number(trial.passes[index].settings.threads);
  const variantOf = ({passes}) => `${stagesOf(passes[index])} × ${passes[index].settings.elements}`;
  const variants = [...grouped(trials, variantOf)];
  const rows = variants.slice(0, HEAT_ROWS);
  const columns = sorted(new Set(rows.flatMap(([, own]) => own.map(threadsOf))), Number);
  const cell = trial => {
    if (!trial) return html("td", {style: "background: #f8f9fb"});
    const speed = 1 - Math.sqrt((slowdownOf(study, trial) - 1) / (SLOWEST_DRAWN - 1));
    const fill = study.measured ? `hsl(211 75% ${94 - 60 * speed}%)` : `hsl(30 90% ${95 - 58 * speed}%)`;
    return html("td", {class: styleOf(study), title: tipOf(study, trial),
                       style: `background: ${fill}; color: ${speed > 0.58 ? "white" : "black"}`}, timeText(study, trial.ms, study.trials[0].ms));
  };
  return [html("table", {}, html("tr", {}, ["stages × elements", ...columns].map(title => html("th", {}, title))),
    rows.map(([variant, own]) => html("tr", {}, html("th", {}, html("code", {}, variant)),
      columns.map(threads => cell(own.find(trial => threadsOf(trial) === threads)))))),
    variants.length > rows.length ? note(`The fastest ${rows.length} of ${variants.length} variants.`) : []];
}

function resourcePlots(study, trials, index) {
  const up = {...linearScale(`Time, ${styleOf(study)}`, [0], value => `+${value}%`), ticks: [0, 10, 20, 30, 40, 50]};
  return [["Registers for each thread", pass => pass.registers], ["KiB of LDS for each block", pass => pass.lds / 1024]]
    .map(([title, amountOf]) => {
      const known = trials.filter(trial => amountOf(trial.passes[index]) !== null);
      if (!known.length) return [];
      const across = linearScale(title, known.map(trial => amountOf(trial.passes[index])));
      return plot(across, up, 215, (x, y) => known.map(trial =>
        dot(x(amountOf(trial.passes[index])), y(100 * slowdownOf(study, trial) - 100), 3,
            styleOf(study) + (trial.passes[index].scratch ? " spills" : ""), tipOf(study, trial))));
    });
}
