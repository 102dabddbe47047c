// Shows one job at a time: the one that was launched, or one that it spawned.

const jobs = JSON.parse(byId("jobs").textContent);

function showJob(job) {
  document.title = `${job.title} - Weft profile`;
  byId("title").textContent = job.title;
  showFindings(job);
  showSizes(job);
  showTransports(job);
  new CallTable(job);
  const charts = [new TimeChart(job), new HeatMap(job)];
  window.onresize = () => charts.forEach((chart) => chart.draw());
  window.onresize();
}

byId("job").replaceChildren(...jobs.map((job, index) =>
  new Option(`${index === 0 ? "launched" : `spawned job ${job.number}`}: ${job.title}`)));
byId("job").onchange = () => showJob(jobs[byId("job").selectedIndex]);
byId("job-choice").hidden = jobs.length === 1;
showJob(jobs[0]);
