// Reads what src/ui/page_listing.cpp writes: the source and the instructions of the hot functions.
import { Reader } from "stipple/reader.js";

/**
 * @typedef {ReturnType<typeof readListing>} Listing
 * @typedef {ReturnType<typeof readListings>} Listings
 */

/** Files count from 1, and 0 is none. @param {Uint8Array} body */
export function readListing(body) {
  const reader = new Reader(body);
  return {
    notes: reader.list(() => reader.text()),
    files: reader.list(() => ({
      path: reader.text(),
      lines: reader.list(() => ({ number: reader.number(), text: reader.text() })),
    })),
    instructions: reader.list(() => ({
      address: reader.text(),
      arrows: reader.text(),
      text: reader.text(),
      target: reader.text(),
      file: reader.number(),
      line: reader.number(),
    })),
  };
}

/** By frame, its listing and its instruction there; -1 for none. @param {Reader} reader @param {number} frames */
export function readListings(reader, frames) {
  const listingOf = new Int32Array(frames).fill(-1);
  const instructionOf = new Int32Array(frames).fill(-1);
  const functions = Array.from({ length: reader.finished() ? 0 : reader.number() }, (_, listing) => {
    let frame = 0;
    for (let left = reader.number(); left > 0; left--) {
      frame = reader.number();
      listingOf[frame] = listing;
      instructionOf[frame] = reader.number() - 1;
    }
    return { frame, body: reader.block() };
  });
  return { functions, listingOf, instructionOf };
}
