// Fits a recording's paths to the machine that replays it.

import { type Folders, isHidden } from "../../core/folders/folders.js";
import {
  ancestorsOf,
  holdsPlaceholder,
  mapPaths,
  pathsIn,
  placeholderOf,
  splitPath,
} from "../../core/folders/paths.js";
import { mapStrings, Placeholders } from "../../core/folders/placeholders.js";
import { knownReading, mayBeStored, readingsIn, respelled } from "../../core/folders/readings.js";
import type { Json } from "../../core/json.js";
import type { Cassette, Exchange } from "../../core/schemas/cassette.js";
import { isModelRequest } from "../protocols/model-calls.js";
import { parseHashedLine } from "../replay/hashed-prompts.js";
import { mapRequest, mapRequests, replyTextsOf } from "./stored-forms.js";

/** A hashed line does not show which of its paths were placeholders, so up to this many combinations are tried. */
const MAX_COMBINATIONS = 1024;

/** A line as the recording may have it, with each of the replay's paths by its spelling there. */
export interface Reading {
  line: string;
  paths: [recorded: string, own: string][];
}

type Recording = Pick<Cassette, "folders" | "hashed_prompts"> & Partial<Pick<Cassette, "exchanges">>;

export class ReplayFolders {
  readonly own: Placeholders;
  private readonly recorded: Folders;
  /** This maps a recorded path to what it is in this replay. Replies give paths in and beside it accordingly. */
  private readonly meanings = new Map<string, string>();
  /** These are the same for the folders above those paths. */
  private readonly folderMeanings = new Map<string, string>();
  /**
   * This maps each path that the model seems to have thought of to its real path in the recording. That holds unless a
   * hashed prompt turns out to name its folder.
   */
  private readonly doubtful = new Map<string, string>();
  /** This is set once a path without a placeholder has moved, as one in a home folder that was the root does. */
  private hasMovedPaths = false;

  constructor({ folders, hashed_prompts, exchanges = [] }: Recording, own: Folders = {}) {
    this.own = new Placeholders(own);
    this.recorded = folders ?? {};
    if (folders) this.traceOrigins(exchanges, hashed_prompts);
  }

  /** Returns the cassette with this machine's folders in its requests, so that most match without more ado. */
  fitted(cassette: Cassette): Cassette {
    return cassette.folders ? { ...cassette, exchanges: mapRequests(cassette.exchanges, this.own.fill) } : cassette;
  }

  /**
   * Yields the ways in which the recording may have this line, the likeliest first. `recorded` is the line that it is
   * compared with, and must have been through `own.put`.
   */
  *readingsOf(given: string, recorded: string): Generator<Reading> {
    const line = this.own.put(given);
    const paths = readingsIn(line, this.own.folders, [this.recorded]);
    const readingOf = (spellings: string[], shown = spellings): Reading => ({
      line: respelled(line, paths, shown),
      paths: paths.map(({ path }, i) => [spellings[i]!, path]),
    });
    if (!parseHashedLine(recorded)) {
      const known = new Set(paths.length ? pathsIn(recorded).flatMap(ancestorsOf) : []);
      // The recorded line has been given this machine's folders, so a reading is compared in that form too.
      const fit = (path: string): string => this.own.put(this.own.fillPlain(path));
      const chosen = paths.map((one) => {
        const best = known.has(one.path) ? undefined : knownReading({ ...one, readings: one.readings.map(fit) }, known);
        return best === undefined ? one.path : one.readings.find((reading) => fit(reading) === best)!;
      });
      const shown = chosen.map((path, i) => (path === paths[i]!.path ? path : fit(path)));
      yield readingOf(chosen, shown);
      return;
    }
    const possible = paths.map(({ path, readings }) => {
      const stored = readings.filter((one) => mayBeStored(one, this.recorded));
      return stored.length ? stored : [path];
    });
    for (const spellings of combinations(possible)) yield readingOf(spellings);
    // A recording from before there were placeholders has the real folders behind its hashes.
    if (line !== given) yield { line: given, paths: [] };
  }

  /** Notes what the paths of a request that has matched are in this replay. */
  accept(paths: Reading["paths"]): void {
    for (const [recorded, own] of paths) {
      if (splitPath(recorded) || recorded !== own) this.note(recorded, own);
      this.hasMovedPaths ||= !splitPath(recorded) && recorded !== own;
    }
  }

  /** Gives a recorded reply this replay's paths. */
  inReply(text: string): string {
    const rewrite = (plain: string): string => this.own.fillPlain(mapPaths(plain, (path) => this.meaningOf(path)));
    return mapStrings(text, rewrite, this.hasMovedPaths ? (one) => /[/[]/.test(one) : holdsPlaceholder);
  }

  private meaningOf(path: string): string {
    const asItWas = this.doubtful.get(path);
    if (asItWas && !this.isInNamedFolder(path)) this.meanings.set(path, asItWas);
    this.doubtful.delete(path);
    const known = this.meanings.get(path);
    const folder = known ? undefined : ancestorsOf(path).find((one) => this.folderMeanings.has(one));
    return known ?? (folder ? this.folderMeanings.get(folder) + path.slice(folder.length) : path);
  }

  /** Every model knows of "/tmp", so another path in that folder does not count as naming it. */
  private isInNamedFolder(path: string): boolean {
    return ancestorsOf(path).some((one) =>
      (one === placeholderOf("temp") ? this.meanings : this.folderMeanings).has(one),
    );
  }

  private note(recorded: string, own: string): void {
    this.meanings.set(recorded, own);
    const folders = ancestorsOf(own);
    for (const [i, folder] of ancestorsOf(recorded).entries())
      if (folders[i] && recorded.slice(folder.length) === own.slice(folders[i].length))
        this.folderMeanings.set(folder, folders[i]);
  }

  /**
   * A model that thinks of "/tmp/out.txt" by itself means that very path, and an API that links to "/app/login" means
   * no folder at all. Such a path only happened to be in a folder of the recording's, so it is given back as it was.
   */
  private traceOrigins(exchanges: readonly Exchange[], hasHashedPrompts: boolean): void {
    const visited = new Map<Json, Json>();
    const newPathsIn = (text: string): string[] =>
      holdsPlaceholder(text)
        ? pathsIn(text).filter((path) => splitPath(path) && !this.meanings.has(path) && !this.doubtful.has(path))
        : [];
    const noteOwn = (text: string): string => {
      for (const path of newPathsIn(text)) this.note(path, path);
      return text;
    };
    for (const exchange of exchanges) {
      mapRequest(exchange.request, noteOwn, visited);
      const isOfModel = isModelRequest(exchange.request);
      for (const text of replyTextsOf(exchange)) {
        if (exchange.kind !== "http") noteOwn(text);
        for (const path of newPathsIn(text)) {
          const [name, rest] = splitPath(path)!;
          const folder = this.recorded[name]?.[0];
          const isByChance = folder && !isHidden(folder) && !(isOfModel && this.isInNamedFolder(path));
          if (isByChance && !path.includes("-url]"))
            (isOfModel && hasHashedPrompts ? this.doubtful : this.meanings).set(path, folder + rest);
        }
      }
    }
  }
}

/** Yields first the choices that treat all paths alike, and then the others, up to the limit. */
function* combinations(options: readonly string[][]): Generator<string[]> {
  const widest = options.reduce((most, { length }) => Math.max(most, length), 1);
  for (let k = 0; k < widest; k++) yield options.map((readings) => readings[k] ?? readings[0]!);
  const total = options.reduce((product, { length }) => product * length, 1);
  for (let n = 1; n < Math.min(total, MAX_COMBINATIONS); n++) {
    let left = n;
    yield options.map((readings) => {
      const choice = readings[left % readings.length]!;
      left = Math.floor(left / readings.length);
      return choice;
    });
  }
}
