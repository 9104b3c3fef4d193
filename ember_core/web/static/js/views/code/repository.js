// Addresses and requests for the repository being explored, which the address names as `repo`.

import { get } from "../../lib/api.js";
import { current, href } from "../../lib/router.js";

export const repo = () => current().params.repo;
export const codeHref = (tab, params = {}) => href(`code/${tab}`, { repo: repo(), ...params });

/** Resolves to {result, notes}. */
export const getCode = (view, params = {}) => get(`code/${view}`, { repo: repo(), ...params });
