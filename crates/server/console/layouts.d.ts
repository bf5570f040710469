// The server writes layouts.js from its own tables.

/** The names of the layouts of 64 bits. */
export const presets: string[];

/** The names of the formats of IDs that are text. */
export const textFormats: string[];
