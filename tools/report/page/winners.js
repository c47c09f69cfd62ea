// Views of winners: one alone, all of a card's, and those of several cards.
const RESOURCES = {memory: "memory", cache: "cache", arithmetic: "arithmetic", lds: "LDS"};
const LOWEST_SHARE = 1 / 16;  // Tiny problems wait on their launch, and would squash the roofline.

const physicalBytes = study => sum(study.winner.passes.map(pass => pass.bytes));
const copyMs = (study, bytes) => bytes / study.copyGBps / 1e6;
const winnerTip = study => `${study.name}\n${tipOf(study, study.winner)}`;

function summary(study) {
  const {ms, noisy} = study.winner;
  const figure = (source, text, caption) =>
    html("div", {}, html("b", {class: styleOf(source)}, text), html("small", {}, caption));
  const rate = bytes => marked(study, `${digits(bytes / ms / 1e6)} GB/s`);
  return [html("div", {class: "figures"},
    figure(study, timeText(study, ms), `the winner, ${styleOf(study)}${noisy ? ", noisy" : ""}`),
    study.trials.length > 1 ? figure(study, timeText(study, study.trials[0].ms, ms), `fastest of ${study.trials.length} trials`) : [],
    figure(study, rate(study.logicalBytes), "logical: input and output, once"),
    figure(study, rate(physicalBytes(study)), "physical: in and out of each pass"),
    figure(ESTIMATED, marked(ESTIMATED, `${study.copyGBps} GB/s`), "a copy, in the model"),
    figure(ESTIMATED, timeText(ESTIMATED, study.arithmeticMs), "arithmetic alone, at peak rates")),
    html("code", {}, study.flags), html("small", {}, ` · ${study.toolchain}`),
    study.trials.length > 1 ? [] : note("This problem has no sweep to draw. Run nttforge tune with these flags.")];
}

// `fullMs` fills the width, so that two charts can share a scale.
function passBars(study, fullMs = longestBar(study)) {
  const bar = (source, name, ms, y, height = 9) => {
    const width = 430 * ms / fullMs;
    return [label(78, y, name, "end", height > 9 ? "" : "faint"),
      svg("rect", {x: 86, y: y - height / 2, width, height, class: styleOf(source)}),
      label(92 + width, y, timeText(source, ms, fullMs), "start", styleOf(source))];
  };
  const drawPass = (pass, i) => {
    const busy = Object.entries(RESOURCES).filter(([key]) => pass.busyMs[key] > 0);
    return [html("code", {}, pass.text),
      html("div", {}, html("small", {}, `${pass.registers ?? "unknown"} registers, ${digits(pass.lds / 1024)} KiB of LDS, `
        + `${pass.scratch} bytes of scratch; moves ${digits(pass.bytes / 2 ** 20)} MiB; ≈${pass.resident} blocks on a unit`)),
      canvas(600, 30 + 14 * busy.length, bar(ESTIMATED, `pass ${i + 1}`, pass.modelMs, 11, 14),
        busy.map(([key, name], row) => bar(ESTIMATED, name, pass.busyMs[key], 28 + 14 * row)))];
  };
  return [canvas(600, 30, bar(study, "whole call", study.winner.ms, 12, 16)), study.winner.passes.map(drawPass)];
}
const longestBar = ({winner}) => most([winner.ms, ...winner.passes.map(pass => pass.modelMs)]);

// Both axes are in units of the problem's own arithmetic, so that all fields share one roof.
function roofline(study, sameCard, open) {
  const points = sameCard.filter(other => other.arithmeticMs > 0);
  if (!points.length) return note("These problems have no arithmetic.");
  const intensity = (other, bytes = physicalBytes(other)) => other.arithmeticMs / copyMs(other, bytes);
  const share = other => Math.max(other.arithmeticMs / other.winner.ms, LOWEST_SHARE);
  const across = logScale("Time of the arithmetic ÷ time to copy the bytes",
    [0.25, 2, intensity(study, study.logicalBytes) || 1, ...points.map(other => intensity(other))]);
  const [first, last] = [across.ticks[0], across.ticks.at(-1)];
  const up = logScale("Share of the peak arithmetic rate", [first, 1, ...points.map(share)]);
  return plot(across, up, 290, (x, y) => {
    const [physical, logical, level] = [x(intensity(study)), x(intensity(study, study.logicalBytes)), y(share(study))];
    return [svg("polyline", {class: "estimated", points: [x(first), y(first), x(1), y(1), x(last), y(1)]}),
      label(x(0.6) - 14, y(0.6) - 10, "≈ memory roof", "end", "estimated"),
      label(x(last), y(1) - 10, "≈ arithmetic roof", "end", "estimated"),
      points.map(other => dot(x(intensity(other)), y(share(other)), 3.5, `link ${styleOf(other)}`,
                              winnerTip(other), {onclick: () => open(other)})),
      points.includes(study) ? [svg("polyline", {points: [physical, level, logical, level, logical, level - 5, logical, level + 5]}),
        dot(physical, level, 6, `strong ${styleOf(study)}`, winnerTip(study), {style: "stroke: #1c2430"}),
        label(x(last) - 6, y(up.ticks[0]) - 20, "Ringed: this problem. Its line ends at its logical bytes.", "end")] : []];
  });
}

function scalingPlots(study, studies, open) {
  const members = studies.filter(other =>
    other.family === study.family && (other.count > 1) === (study.count > 1) && other.butterflies > 0);
  if (!members.length) return [];
  const rates = [["Butterflies per nanosecond", other => other.butterflies], ["Logical GB/s", other => other.logicalBytes]];
  return rates.map(([title, amountOf]) => {
    const rate = other => amountOf(other) / other.winner.ms / 1e6;
    const across = linearScale(`Points in a transform, ${study.count > 1 ? "in batches" : "one at a time"}`,
                               [study.logN - 1, ...members.map(other => other.logN)], bits => `2^${bits}`);
    const up = logScale(title, members.map(rate));
    const lines = [...grouped(members, other => other.card).values()].map(own => sorted(own, other => other.logN));
    return plot(across, up, 280, (x, y) => {
      let labelY = 0;
      return sorted(lines, line => -rate(line.at(-1))).map(line => {
        const end = line.at(-1);
        const fastest = [...grouped(line, other => other.logN).values()].map(own => sorted(own, rate).at(-1));
        labelY = Math.max(labelY + 13, y(rate(end)));
        return [svg("polyline", {class: styleOf(end), points: fastest.map(other => [x(other.logN), y(rate(other))])}),
          line.map(other => dot(x(other.logN), y(rate(other)), other === study ? 6 : 3.5, `link strong ${styleOf(other)}`,
                                `${other.card}\n${winnerTip(other)}`, {onclick: () => open(other)})),
          label(x(end.logN) + 10, labelY, marked(end, end.arch), "start", styleOf(end))];
      });
    }, 76);
  });
}

function sideBySide(study, sameCard, otherCard, open) {
  const twinOf = own => otherCard.find(other => other.flags === own.flags);
  const pairs = sameCard.map(own => [own, twinOf(own)]).filter(([, twin]) => twin);
  if (!pairs.length) return note("No other card has a winner for these problems.");
  const twin = twinOf(study);
  const detail = side => html("div", {}, html("h3", {class: styleOf(side)}, side.card),
                              passBars(side, most([study, twin].map(longestBar))));
  const cells = side => [html("td", {}, html("span", {class: styleOf(side)}, timeText(side, side.winner.ms))),
                         html("td", {}, html("code", {}, scheduleOf(side.winner)))];
  return [twin ? html("div", {class: "pair"}, [study, twin].map(detail)) : note("That card has no winner for this problem."),
    html("details", twin ? {} : {open: ""}, html("summary", {}, `All ${pairs.length} problems that both have`), html("table", {},
      html("tr", {}, html("th", {}, "Problem"), pairs[0].map(side => html("th", {colspan: 2}, side.card))),
      pairs.map(pair => html("tr", {class: "link", onclick: () => open(pair[0])}, html("td", {}, pair[0].name), pair.map(cells)))))];
}
