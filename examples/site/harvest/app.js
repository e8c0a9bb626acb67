const harvests = await (await fetch("/harvest/calendar.json")).json();
const rows = harvests.map(({ when, what, href }) => `<tr><td>${when}</td><td><a href="${href}">${what}</a></td></tr>`);

document.querySelector("#app").innerHTML = `
  <header><a class="brand" href="/">Second Steep</a></header>
  <main>
    <h1>Harvest calendar</h1>
    <p class="lead">Tea is a crop, and each garden has its best weeks.</p>
    <table><tr><th>When</th><th>What is picked</th></tr>${rows.join("")}</table>
  </main>`;
