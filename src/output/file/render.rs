//! The files of a render. An earlier file stays as it is until the new one is whole.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::{
    AudioWriter, EncoderSettings, FileFormat, Metadata, Purpose, follow_links, is_stream, open_stream, tags,
};
use crate::audio::Frame;
use crate::base::files::Replacement;
use crate::base::{Exit, Failure, Outcome, overwrite};
use crate::output::Sink;

enum RenderDestination {
    Stream,
    /// A new WAV file is under its name at once, as any part of one can be played.
    New(PathBuf),
    Replacing(Replacement),
}

struct RenderedFile {
    name: PathBuf,
    format: FileFormat,
    /// The writer is dropped before its file.
    open: Option<(AudioWriter, RenderDestination)>,
}

impl RenderedFile {
    fn create(name: &Path, encoding: &EncoderSettings) -> Outcome<Self> {
        let mut file = Self { name: name.into(), format: FileFormat::of(name), open: None };
        AudioWriter::check(name, encoding).map_err(|failure| file.blame(failure))?;
        // A WAV file waits for the first sound, so that a run that fails before that leaves none.
        if file.format != FileFormat::Wav {
            file.open = Some(file.start(encoding).map_err(|failure| file.blame(failure))?);
        }
        Ok(file)
    }

    fn start(&self, encoding: &EncoderSettings) -> Outcome<(AudioWriter, RenderDestination)> {
        let writer = |file, path: &Path| AudioWriter::new(file, path, self.format, encoding, Purpose::Render);
        if is_stream(&self.name) {
            return Ok((writer(open_stream(&self.name)?, &self.name)?, RenderDestination::Stream));
        }
        let path = follow_links(&self.name);
        if path.exists() {
            // A file that may not be written is not replaced either.
            File::options().write(true).open(&path)?;
        } else if self.format == FileFormat::Wav {
            return Ok((writer(File::create(&path)?, &path)?, RenderDestination::New(path)));
        }
        let replacement = Replacement::of(&path)?;
        let file = replacement.file.as_file().try_clone()?;
        Ok((writer(file, replacement.file.path())?, RenderDestination::Replacing(replacement)))
    }

    fn write(&mut self, frames: &[Frame], encoding: &EncoderSettings) -> Outcome {
        if self.open.is_none() {
            self.open = Some(self.start(encoding)?);
        }
        self.open.as_mut().map_or(Ok(()), |(writer, _)| writer.write(frames))
    }

    fn finish(&mut self, encoding: &EncoderSettings, metadata: &Metadata) -> Outcome {
        let (writer, place) = match self.open.take() {
            Some(open) => open,
            None => self.start(encoding)?,
        };
        match place {
            RenderDestination::Stream => writer.finish(),
            RenderDestination::New(path) => writer.finish().inspect_err(|_| drop(fs::remove_file(path))),
            RenderDestination::Replacing(replacement) => {
                writer.finish()?;
                let tagged = tags::add(replacement, self.format, metadata, encoding.rate)?;
                Ok(tagged.commit()?)
            }
        }
    }

    /// A part is kept only where it replaces nothing, and cannot be taken for a whole encoded file.
    fn interrupt(&mut self) -> Outcome {
        match self.open.take() {
            Some((writer, RenderDestination::Stream | RenderDestination::New(_))) => writer.finish(),
            Some((_, RenderDestination::Replacing(_))) | None => Ok(()),
        }
    }

    fn discard(&mut self) {
        if let Some((_, RenderDestination::New(path))) = self.open.take() {
            let _ = fs::remove_file(path);
        }
    }

    fn blame(&self, failure: Failure) -> Failure {
        if failure.exit == Exit::Done {
            failure
        } else if self.name == *"-" {
            failure.about("cannot write to standard output")
        } else {
            failure.about(format!("cannot write {}", self.name.display()))
        }
    }
}

/// The files of one render, which all get the same frames.
pub struct RenderedFiles {
    files: Vec<RenderedFile>,
    encoding: EncoderSettings,
    metadata: Metadata,
}

impl RenderedFiles {
    pub fn create<'a>(names: impl Iterator<Item = &'a Path>, encoding: EncoderSettings) -> Outcome<Self> {
        let files = names.map(|name| RenderedFile::create(name, &encoding)).collect::<Outcome<_>>()?;
        Ok(Self { files, metadata: Metadata::default().with_tags(&encoding.tags), encoding })
    }

    /// A pipe whose reader has had enough is left out, and ends the render only if it was the last file.
    fn for_each(
        &mut self,
        act: impl Fn(&mut RenderedFile, &EncoderSettings, &Metadata) -> Outcome,
    ) -> Outcome {
        overwrite::check_output()?;
        let mut place = 0;
        while place < self.files.len() {
            match act(&mut self.files[place], &self.encoding, &self.metadata) {
                Ok(()) => place += 1,
                Err(failure) if failure.exit == Exit::Done && self.files.len() > 1 => {
                    self.files.remove(place);
                }
                Err(failure) => return Err(self.files[place].blame(failure)),
            }
        }
        Ok(())
    }
}

impl Sink for RenderedFiles {
    fn write(&mut self, frames: &[Frame]) -> Outcome {
        self.for_each(
            |file, encoding, _| if frames.is_empty() { Ok(()) } else { file.write(frames, encoding) },
        )
    }

    fn describe(&mut self, metadata: Metadata) {
        self.metadata = metadata.with_tags(&self.encoding.tags);
    }

    fn finish(&mut self) -> Outcome {
        self.for_each(RenderedFile::finish)
    }

    fn interrupt(&mut self) -> Outcome {
        self.for_each(|file, _, _| file.interrupt())
    }

    fn discard(&mut self) {
        for file in &mut self.files {
            file.discard();
        }
    }
}
