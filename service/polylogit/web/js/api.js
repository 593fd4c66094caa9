// The public API. A refusal is thrown as a Problem.

import { askForKey, storedKey } from "./key.js";
import { inPageWords } from "./words.js";

const PAGE = 1000;
const RETRY_MS = 1000;
const GATEWAY_ERRORS = [502, 503, 504];

export class Problem extends Error {
  constructor({ detail, status, questions = [], changes = [] }) {
    super(inPageWords(detail));
    Object.assign(this, { status, questions, changes });
  }

  /** Whether the service may never have seen the request, or its reply went astray. */
  get lost() {
    return !this.status || GATEWAY_ERRORS.includes(this.status);
  }
}

export async function send(method, path, body, accept = "*/*") {
  const key = storedKey();
  const json = body && !(body instanceof FormData);
  const headers = {
    Accept: accept,
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(json && { "Content-Type": "application/json" }),
  };
  const response = await fetch(path, { method, headers, body: json ? JSON.stringify(body) : body }).catch(
    () => {
      const orFile = body && !json ? ", or the file has changed since it was chosen" : "";
      throw new Problem({ detail: `The service cannot be reached${orFile}. Check, and try again.` });
    },
  );
  if (response.ok) return response;

  const { status } = response;
  const problem = await response.json().catch(() => ({}));
  const needsKey = status === 401 || (status === 403 && key);
  const refusal = key && (status === 401 ? "That key is wrong." : problem.detail);
  if (needsKey && (await askForKey(refusal))) return send(method, path, body, accept);
  const detail = needsKey ? "This service needs its key." : problem.detail;
  throw new Problem({ ...problem, status, detail: detail ?? `The service answered with status ${status}.` });
}

export async function call(...request) {
  const response = await send(...request);
  return response.json().catch(() => {
    throw new Problem({ detail: "The service’s reply was cut short. Check, and try again." });
  });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Repeat a request that is safe to repeat, while it is lost and `goOn` says so of the failures so far. */
export async function patiently(request, goOn = (failures) => failures < 5) {
  for (let failures = 1; ; failures++) {
    try {
      return await request();
    } catch (problem) {
      if (!problem.lost || !goOn(failures)) throw problem;
      await pause(RETRY_MS);
    }
  }
}

/** A value for `once`: however often a write is sent with it, one version is stored. */
export const uniqueText = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Pairs of a name and a value. A list repeats its name, and what is empty is left out. */
const pairs = (fields) =>
  Object.entries(fields).flatMap(([name, given]) =>
    [given ?? []].flat().flatMap((value) => (value === "" ? [] : [[name, value]])),
  );

export const query = (fields) => `?${new URLSearchParams(pairs(fields))}`;

export const modelPath = (id, rest = "") => `models/${encodeURIComponent(id)}${rest}`;

/** Every page of a list. */
export async function all(path, field, offset = 0) {
  const page = await call("GET", `${path}?limit=${PAGE}&offset=${offset}`);
  return [...page[field], ...(offset + PAGE < page.total ? await all(path, field, offset + PAGE) : [])];
}

/** Files with their options. An object among those is sent as JSON text. */
export function upload(files, options) {
  const form = new FormData();
  for (const [name, value] of pairs({ ...options, file: files })) {
    form.append(name, typeof value === "string" || value instanceof File ? value : JSON.stringify(value));
  }
  return form;
}
