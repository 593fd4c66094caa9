// The public API. A refusal is thrown as a Problem.

import { askForKey, storedKey } from "./key.js";

const PAGE = 1000;

export class Problem extends Error {
  constructor({ detail, status, questions = [], changes = [] }) {
    super(detail);
    Object.assign(this, { status, questions, changes });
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

export const call = async (...request) => (await send(...request)).json();

export const modelPath = (id, rest = "") => `models/${encodeURIComponent(id)}${rest}`;

/** Every page of a list. */
export async function all(path, field, offset = 0) {
  const page = await call("GET", `${path}?limit=${PAGE}&offset=${offset}`);
  return [...page[field], ...(offset + PAGE < page.total ? await all(path, field, offset + PAGE) : [])];
}

/** A file with its options: a list repeats its name, and an object is JSON text. */
export function upload(file, options) {
  const form = new FormData();
  for (const [name, given] of Object.entries(options)) {
    for (const value of [given ?? []].flat()) {
      form.append(name, typeof value === "string" ? value : JSON.stringify(value));
    }
  }
  form.append("file", file);
  return form;
}
