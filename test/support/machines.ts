/** The folders of some machines, each of which nests them in another way. */
export const MACHINES = {
  mac: {
    project: ["/Users/kim lee/shop"],
    home: ["/Users/kim lee"],
    temp: ["/var/folders/ab/T", "/private/var/folders/ab/T"],
  },
  linux: { project: ["/home/ci/work/shop"], home: ["/home/ci"], temp: ["/tmp"] },
  docker: { project: ["/app"], home: ["/root"], temp: ["/tmp"] },
  "a project that is the home": { project: ["/app"], home: ["/app"], temp: ["/app/tmp"] },
  "a home that is the root": { project: ["/tmp/build/shop"], home: ["/"], temp: ["/tmp"] },
  windows: { project: ["C:/work/shop"], home: ["C:/Users/kim"], temp: ["C:/Users/kim/AppData/Local/Temp"] },
};

/** Each machine is paired, both ways, with one whose folders are a person's and one whose folders are common. */
export const PAIRS = Object.keys(MACHINES)
  .flatMap((from) => Object.keys(MACHINES).map((to) => [from, to]))
  .filter(([from, to]) => from !== to && [from, to].some((name) => name === "mac" || name === "docker"));
