// The two conditions of a study differ only in whether the task has a photo.
export * from "./study-image.js";
