// The cookie is sent only under the console's secret path, and not after a link on another site.
// So a browser that is refused may be signed in all the same. Only this port can read the path.

const here = location.pathname + location.search;
const answer = (path) => fetch(path, { headers: { Accept: "application/json" } });

for (const path of location.pathname === "/enter" ? [localStorage.root] : [here, localStorage.root]) {
  if (path && (await answer(path)).ok) {
    location.replace(path);
    break;
  }
}
